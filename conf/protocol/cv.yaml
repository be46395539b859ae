# Score each of five stratified folds, training on the others.
target: runner.protocols.drawn.CrossValidation
description: "{folds} stratified folds"
folds: 5
