"""The colors of classes in pictures."""

#: Okabe and Ito's, which the color-blind can tell apart.
PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
