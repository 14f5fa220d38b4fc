"""Chosen probabilities for translating "the dog sleeps", on which greedy search loses.

Greedy search writes "die Hunde schlafen". A beam of 2 finds "der Hund schläft" with a length
penalty of 0.6, and stops too soon, at "der Hund", with none. A length counts the EOS.
"""

# From the words so far, without BOS, to the probabilities of the next word. Every path ends in EOS.
NEXT: dict[tuple[str, ...], dict[str, float]] = {
    (): {"die": 0.5, "der": 0.4, "ein": 0.1},
    ("die",): {"Hunde": 0.4, "Katze": 0.35, "Maus": 0.25},
    ("der",): {"Hund": 0.9, "Mann": 0.1},
    ("ein",): {"Hund": 1.0},
    ("die", "Hunde"): {"schlafen": 0.7, "EOS": 0.3},
    ("die", "Katze"): {"schläft": 0.6, "EOS": 0.4},
    ("die", "Maus"): {"schläft": 0.6, "EOS": 0.4},
    ("der", "Hund"): {"schläft": 0.55, "EOS": 0.45},
    ("der", "Mann"): {"schläft": 0.6, "EOS": 0.4},
    ("ein", "Hund"): {"schläft": 0.6, "EOS": 0.4},
    ("die", "Hunde", "schlafen"): {"EOS": 0.8, "gut": 0.2},
    ("die", "Katze", "schläft"): {"EOS": 1.0},
    ("die", "Maus", "schläft"): {"EOS": 1.0},
    ("der", "Hund", "schläft"): {"EOS": 0.8, "gut": 0.2},
    ("der", "Mann", "schläft"): {"EOS": 1.0},
    ("ein", "Hund", "schläft"): {"EOS": 1.0},
    ("die", "Hunde", "schlafen", "gut"): {"EOS": 1.0},
    ("der", "Hund", "schläft", "gut"): {"EOS": 1.0},
}
