# Fitting and decoding are each one stage. A method that is neither a hidden Markov model nor a network,
# such as a user's own, runs under these two names.
use rule simulate as fit with:
    output:
        archive=wiring.output("fit"),


use rule simulate as decode with:
    output:
        archive=wiring.output("decode"),


use rule simulate as baum_welch with:
    output:
        archive=wiring.output("baum_welch"),


use rule simulate as viterbi with:
    output:
        archive=wiring.output("viterbi"),


use rule simulate as rnn_train with:
    output:
        archive=wiring.output("rnn_train"),


use rule simulate as rnn_test with:
    output:
        archive=wiring.output("rnn_test"),
