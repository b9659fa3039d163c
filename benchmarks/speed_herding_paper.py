"""The herding simulator and the counting of co-mentions, each beside what an expert would write."""

from functools import partial

from benchmarks.case import Case


def simulator(steps):
    from marketmood.returns.herding.simulation import simulate_herding

    return partial(simulate_herding, steps, 1000)


def numpy_simulator(steps):
    """Each step depends on the last, so only the normal draws can be vectorised."""
    from marketmood.core.seeds import stream

    def work():
        rng, buyers, error, returns = stream(1000), 20, 0.0, []
        for shock in rng.standard_normal(steps).tolist():
            pull = 0.14 * buyers / 40
            change = rng.binomial(40 - buyers, 0.01 + pull) - rng.binomial(buyers, 0.15 - pull)
            buyers, error = buyers + change, shock * (1 + 0.1 * error * error) ** 0.5
            returns.append(0.5 * change + error)
        return returns

    return work


def _corpus(holders, documents):
    """Documents of 1,000 words, of which about one in a hundred is a name."""
    import random
    import string

    rng = random.Random(1000)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(5_000)]
    names = [f"{rng.choice(words).title()}x{number} Capital" for number in range(holders)]
    texts = [
        " ".join(rng.choice(names if rng.random() < 0.01 else words) for _ in range(1_000))
        for _ in range(documents)
    ]
    return names, texts


def co_mentions(holders, documents):
    from marketmood.market.holders.co_mentions import count_co_mentions
    from marketmood.market.holders.names import Holder

    names, texts = _corpus(holders, documents)
    return partial(count_co_mentions, list(map(Holder, names)), texts)


def count_vectorizer(holders, documents):
    from sklearn.feature_extraction.text import CountVectorizer

    names, texts = _corpus(holders, documents)

    def work():
        vectorizer = CountVectorizer(vocabulary=list(map(str.lower, names)), ngram_range=(2, 2), binary=True)
        named = vectorizer.transform(texts)
        return (named.T @ named).toarray()

    return work


CASES = [
    *(
        Case(
            "Herding simulator", f"{n:,} steps", partial(simulator, n), {"NumPy": partial(numpy_simulator, n)}
        )
        for n in (1_000, 1_000_000)
    ),
    *(
        Case(
            "Co-mentions",
            f"{holders} holders, {documents:,} documents",
            partial(co_mentions, holders, documents),
            {"scikit-learn": partial(count_vectorizer, holders, documents)},
        )
        for holders, documents in [(40, 50), (500, 5_000)]
    ),
]
