from benchmarks import trainings
from benchmarks.data import TASKS
from benchmarks.processes import Cost


def test_a_kept_training_is_reused_only_for_the_same_settings(tmp_path, monkeypatch):
    commands = []

    def studio(*arguments):
        commands.append(arguments)
        return Cost(1, 1, 1)

    monkeypatch.setattr(trainings, "studio", studio)
    longer_than_a_file_name = {f"setting_{number}": number for number in range(30)}
    first, other, again = (
        trainings.trained(tmp_path, tmp_path, TASKS["faces"], **longer_than_a_file_name, stages=stages).model
        for stages in (20, 200, 20)
    )
    assert first == again != other
    assert len(commands) == 2
