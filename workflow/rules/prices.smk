# Rules for experiments on real prices. A new forecasting model needs no new rule.
use rule simulate as read_prices with:
    output:
        archive=wiring.output("read_prices"),


use rule simulate as network with:
    output:
        archive=wiring.output("network"),


use rule simulate as forecast with:
    output:
        archive=wiring.output("forecast"),


use rule simulate as particle_filter with:
    output:
        archive=wiring.output("particle_filter"),


use rule simulate as score_forecasts with:
    output:
        archive=wiring.output("score_forecasts"),


use rule simulate as regimes with:
    output:
        archive=wiring.output("regimes"),


use rule simulate as stylised_facts with:
    output:
        archive=wiring.output("stylised_facts"),


use rule simulate as price_page with:
    output:
        archive=wiring.output("price_page"),
