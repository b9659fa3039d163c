"""The names of the files that report regimes. They are the same for every series."""

PAGE, HISTORY, REFITS, MODEL, WALK = "regimes.html", "history.csv", "refits.csv", "model.zip", "walk.zip"
FILES = (
    PAGE,
    "regimes.csv",
    "followed.csv",
    "transitions.csv",
    "effects.csv",
    "current.csv",
    HISTORY,
    "hindsight.csv",
)
FIT_FILES = (REFITS, "candidates.csv", MODEL, WALK)  # not written when a saved model is applied
