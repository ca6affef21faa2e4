"""The experiments of Zimmermann, Hurych and Svoboda's LISA paper, on faces, cars and signs."""
