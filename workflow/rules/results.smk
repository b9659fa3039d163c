use rule simulate as aggregate with:
    output:
        archive=wiring.output("aggregate"),


use rule simulate as tables with:
    output:
        archive=wiring.output("tables"),


use rule simulate as figure with:
    output:
        archive=wiring.output("figure"),


use rule simulate as report with:
    output:
        archive=wiring.output("report"),


use rule simulate as record with:
    output:
        archive=wiring.output("record"),


# These take a second or two, which is less than a wait in any queue.
localrules:
    figure,
    report,
    record,
