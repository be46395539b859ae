# One-class support vector machine.
ocsvm:
  target: pyod.models.ocsvm.OCSVM
  name: OCSVM
  deterministic: true
  effort: 50
  citation: scholkopf2001estimating
