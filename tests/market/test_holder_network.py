from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner

from marketmood import InputError
from marketmood.cli.main import main
from marketmood.market.holders.co_mentions import count_co_mentions
from marketmood.market.holders.files import read_counts, read_holders
from marketmood.market.holders.names import Holder
from marketmood.market.holders.network import estimate_network

EXAMPLE = Path(__file__).parents[2] / "config" / "example-network"
HOLDERS = [
    Holder("Alder Capital, Inc.", aliases=("ACE",)),
    Holder("Alder Capital Growth Fund"),
    Holder("Birch & Société"),
    Holder("Ida Doe", insider=True),
]


def saved(tmp_path, text, encoding="utf-8"):
    (tmp_path / "table.csv").write_bytes(text.encode(encoding))
    return tmp_path / "table.csv"


def test_insiders_go_before_normalising_and_the_threshold_is_kept():
    counts = np.array([[999, 100, 5, 0], [100, 0, 4, 0], [5, 4, 0, 9000], [0, 0, 9000, 0]])
    network = estimate_network(HOLDERS, counts, 0.05)
    assert (network.agents, network.degree, network.insiders) == (3, 4 / 3, 1)
    assert network.edges["weight"].tolist() == [1, 0.05, 0.04]


@pytest.mark.parametrize("threshold", [0, 0.3, 1])
def test_degree_agrees_with_networkx(threshold):
    upper = np.triu(np.random.default_rng(1000).poisson(1.5, (30, 30)), 1)
    graph = nx.from_numpy_array(upper * (upper >= threshold * upper.max()))
    network = estimate_network([Holder(f"h{i}") for i in range(30)], upper + upper.T, threshold)
    assert network.nodes["degree"].tolist() == [degree for _, degree in graph.degree]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("ALDER\ncapital's view, and Alder Capital again", [0]),
        ("the Alder Capital Growth Fund", [1]),
        ("Alder Capital growth was slow", [0]),
        ("Calder Capital, Alder Capitals and an ace", []),
        ("ACE™ met birch and societe.", [0, 2]),
        ("Alder Alder Capital", [0]),
    ],
)
def test_whole_names_match_once_a_document(text, named):
    expected = np.isin(range(4), named)
    np.testing.assert_array_equal(count_co_mentions(HOLDERS, [text, text]), 2 * np.outer(expected, expected))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_holders_as_a_spreadsheet_saves_them(tmp_path, encoding):
    text = (
        "Top holders;;\r\n\r\nHolder Name;Type;Aliases\r\nAlder Capital, Inc.;Non-insider;ACE\r\n;;\r\n"
        "Alder Capital Growth Fund;Fund;\r\nBirch & Société;Bank;\r\nIda Doe;Insider;\r\n"
    )
    assert read_holders(saved(tmp_path, text, encoding)) == HOLDERS


@pytest.mark.parametrize("name", ["拎垂澳咙拎垂澳咙", "Тава Повури", "Ærø Fønd"])
def test_utf8_is_never_taken_for_another_encoding(tmp_path, name):
    assert read_holders(saved(tmp_path, f"holder\n{name}\nSociété\n")) == [Holder(name), Holder("Société")]


@pytest.mark.parametrize(
    "text",
    [
        'a,b,count\nACE,Alder Capital Growth Fund,"1,200"\nbirch and societe,Alder Capital,7\n',
        "ACE;Alder Capital Growth Fund;1.200\nACE;Birch & Société;7,0\nBirch & Société;ACE;7\n",
        "Hits\n\n\thits\tx\ty\n0\t1.2E+03\tACE\tAlder Capital Growth Fund\n1\t7\tACE\tBirch & Société\n",
        ",ACE,Alder Capital Growth Fund,Birch & Société\nACE,-,1200,7\nBirch & Société,0,,55\n",
    ],
)
def test_counts_as_pairs_or_a_matrix(tmp_path, text):
    counts = read_counts(saved(tmp_path, text), HOLDERS)
    assert np.triu(counts, 1).sum() == 1207
    assert counts[0].tolist() == counts[:, 0].tolist() == [0, 1200, 7, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ida Do,ACE,3\nACE,Birch & Société,1\n", "line 1: 'Ida Do' is not in the list.*Ida Doe"),
        ("ACE,Ida Doe,3\nIda Doe,ACE,4\n", "line 2.*one count"),
        ("ACE,Ida Doe,-3\n", "whole number"),
        ("ACE,Ida Doe,0.125\n", "whole number"),
        ("a,b,count\nACE,Ida Doe,1,200\n", "quotes"),
        ("", "no row that names two"),
    ],
)
def test_doubtful_counts_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_counts(saved(tmp_path, text), HOLDERS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Alder\nBirch\n", "no column of holders"),
        ("holder\nAlder\nALDER\n", "list each holder once"),
        ("holder,insider\nAlder,perhaps\n", "line 2: insider should be yes or no"),
        ("holder,kind\nAlder, Inc.,fund\n", "quotes"),
        ('holder,kind\n"Alder,fund\nBirch,fund\n', "quotation mark"),
    ],
)
def test_doubtful_holders_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_holders(saved(tmp_path, text))


def test_the_command_counts_the_example_documents(tmp_path):
    arguments = [
        EXAMPLE / "made-up-holders.csv",
        EXAMPLE / "documents",
        "--threshold",
        0.6,
        "--out",
        tmp_path,
    ]
    result = CliRunner().invoke(main, ["network", *map(str, arguments)])
    # Only Marrowgate is named twice with another holder: Quillfeather and Bramblewick.
    assert "N = 14 holders, D = 0.2857" in result.output
    assert (tmp_path / "network.png").read_bytes().startswith(b"\x89PNG")
