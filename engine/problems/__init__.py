"""The things that can be minimised: a formula, or a least-squares fit."""
