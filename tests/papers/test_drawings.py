from marketmood.papers import herding
from marketmood.returns.experiment import PriceExperiment


def test_the_herd_inside_a_pool_is_not_drawn_again():
    drawings = herding.drawings("mine", PriceExperiment.parse({"prices": "sp500"}), "sp500")
    assert drawings["mine_sp500_buyers"].settings["models"] == ["herding", "herding_sv"]
