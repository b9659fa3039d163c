from marketmood.papers import herding
from marketmood.returns.experiment import PriceExperiment
from marketmood.study.config import Study
from marketmood.study.subject import Subject


def test_the_herd_inside_a_pool_is_not_drawn_again():
    drawings = herding.drawings("mine", PriceExperiment.parse({"prices": "sp500"}), "sp500")
    assert drawings["mine_sp500_buyers"].settings["models"] == ["herding", "herding_sv"]


def test_an_experiment_with_one_of_the_papers_names_gets_its_stylised_facts():
    study = Study.parse({"experiments": {"hmm_single": {"stylised_facts": True}}})
    assert list(Subject(study, "hmm_single").figures) == ["figure2", "hmm_single_facts"]
