from marketmood.cli import progress


def test_a_log_gets_a_line_at_the_start_and_then_one_a_minute(capsys, monkeypatch):
    second = 0
    monkeypatch.setattr(progress, "monotonic", lambda: second)
    with progress.progress("Sampling") as show:
        for second in range(1, 151):
            show(second / 150)
    assert capsys.readouterr().err.splitlines() == ["Sampling: 0%", "Sampling: 40%", "Sampling: 80%"]
