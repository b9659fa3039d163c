"""The gain in held-out log density over EGARCH on a file of stocks, from closes, bars, and all together.

python -m benchmarks.accuracy_forecast FILE SYMBOL...
"""

import sys

import marketmood as mm
from marketmood.returns.scoring.significance import clustered_test

if __name__ == "__main__":
    file, *symbols = sys.argv[1:]
    bars = {symbol: mm.read_bars(file, symbol=symbol) for symbol in symbols}
    reference = mm.forecast(bars, "egarch")["log_density"]
    for model in ("path", "ensemble"):
        inputs = {
            "closes only": [{symbol: own["close"]} for symbol, own in bars.items()],
            "one stock's bars": [{symbol: own} for symbol, own in bars.items()],
            "all stocks together": [bars],
        }
        for name, groups in inputs.items():
            gains = sum(
                mm.forecast(group, model)["log_density"].reindex(reference.index, fill_value=0)
                for group in groups
            )
            gains = (gains - reference).dropna()
            test = clustered_test(gains.to_numpy(), gains.index.get_level_values(1))
            print(f"{model}, {name}: {test.gain:+.4f}, t {test.gain / test.standard_error:.1f}")
