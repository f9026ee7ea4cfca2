"""The page of `--html`: one file with the verdict, the picture, the cause and the cure."""
