"""LSTMs with attention on Multi30k, with the recipe and the time of the ladder's first rung."""

from functools import partial

from annotated_transformer.course.recurrent import Recurrent
from benchmarks import multi30k
from benchmarks.ladder import RECURRENT, steps_of
from benchmarks.study import Study

if __name__ == "__main__":
    study = Study("race", "race")
    train = partial(multi30k.train, multi30k.PAPER, steps_of(RECURRENT), architecture=Recurrent)
    study.tune(RECURRENT, train, 0.008)
