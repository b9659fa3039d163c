import logging
import re
from io import BytesIO

import matplotlib as mpl
import pytest
from PIL import Image

from marketmood.core.errors import InputError
from marketmood.report.layout import add_legend, new_figure
from marketmood.report.options import FigureOptions
from marketmood.report.style import figure_files, house_style

EVERY_FORMAT = ["pdf", "png", "svg", "eps"]


@house_style()
def translucent():
    figure = new_figure(1.5)
    axes = figure.subplots()
    axes.scatter([0, 1], [0, 1], color="black", alpha=0.25, label="$1_a ψ", rasterized=True)
    axes.stairs([1], [0, 1], fill=True, alpha=0.5)
    axes.plot([0, 1], "o-", alpha=0.5)
    add_legend(figure)
    return figure


def style(folder, text):
    (folder / "journal.mplstyle").write_text(text)
    return folder / "journal.mplstyle"


def test_files_are_repeatable_and_as_wide_as_asked(tmp_path, monkeypatch, caplog):
    unhelpful = "savefig.bbox: tight\nfigure.figsize: 5, 5\ntext.usetex: True\nlegend.frameon: True"
    options = FigureOptions(width=3.3, font="serif", formats=EVERY_FORMAT, style=style(tmp_path, unhelpful))
    files = figure_files(translucent, options)
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")  # Matplotlib's clock
    for kind in EVERY_FORMAT:
        assert figure_files(translucent, options.model_copy(update={"formats": [kind]}))[kind] == files[kind]

    image = Image.open(BytesIO(files["png"]))
    assert image.width == round(3.3 * image.info["dpi"][0])
    for kind, box in {
        "pdf": rb"MediaBox \[ 0 0 ",
        "svg": rb' width="',
        "eps": rb"HiResBoundingBox: \S+ \S+ ",
    }.items():
        assert float(re.search(box + rb"([\d.]+)", files[kind])[1]) == pytest.approx(3.3 * 72)
    assert b"DejaVuSerif" in files["pdf"]
    assert b"0.75 setgray" in files["eps"]  # a quarter of black, over white


def test_a_style_file_sets_what_the_options_leave_open(tmp_path):
    file = style(tmp_path, "figure.figsize: 4, 3\nfont.family: monospace\nlines.linewidth: 3")
    with mpl.rc_context({"axes.grid": True}), house_style(FigureOptions(style=file)):
        axes = translucent().axes[0]
        assert not mpl.rcParams["axes.grid"]
    assert axes.figure.get_figwidth() == 4
    assert axes.lines[0].get_linewidth() == 3
    assert axes.title.get_fontfamily()[0] == "monospace"
    assert translucent().get_figwidth() == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("font.sise: 8", "font.sise"),
        ("font.size: big", "line 1"),
        ("# fine\nno colon here", "line 2"),
        ("font.family: serif\nfont.serif: No Such Face", "No Such Face"),
    ],
)
def test_a_bad_style_file_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        figure_files(translucent, FigureOptions(style=style(tmp_path, text)))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"font": "DejaVu Serf"}, "did you mean 'DejaVu Serif'"),
        ({"formats": ["jpg"]}, "figures.formats"),
        ({"formats": []}, "at least one"),
        ({"width": 84}, "figures.width"),
        ({"style": "absent.mplstyle"}, "no file"),
    ],
)
def test_bad_options_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        figure_files(translucent, FigureOptions.parse(given, "figures"))
