"""`python -m lisa_studio` is the same as `lisa-studio`."""

from lisa_studio.cli.app import main

if __name__ == "__main__":
    main()
