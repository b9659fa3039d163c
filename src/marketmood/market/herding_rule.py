"""The herding process of Holloway's "Using Agent Belief to Model Stock Returns", equation (1).

    B[t+1] = B[t] - X + Y      X ~ Binomial(B, p)          p = alpha + lambda D (N - B) / N
                               Y ~ Binomial(N - B, q)      q = alpha + lambda D B / N

B of the N agents are buyers. lambda and D only occur as a product, which is called `herding` here.
"""

from marketmood.core.compiled import kernel


@kernel(inline="always")
def switching_probabilities(
    buyers: int, agents: int, alpha_sell: float, alpha_buy: float, herding: float
) -> tuple[float, float]:
    """(p, q): the chances that a buyer turns seller and that a seller turns buyer, clipped to [0, 1].

    The paper has one alpha for both directions.
    """
    share = buyers / agents
    p = alpha_sell + herding * (1.0 - share)
    q = alpha_buy + herding * share
    return min(max(p, 0.0), 1.0), min(max(q, 0.0), 1.0)
