"""Proposition G.3, cited from Suzuki and Sugiyama."""

import mtmk_verify as mv

mv.unchecked(
    "mtmk.G3",
    "It is a cited bound whose constant c_s is unspecified. It is stated for r ≥ 1 and used at r ≤ 1/8.",
    title="With high probability, empirical and population norms agree in one task.",
    source="Proposition G.3",
    statement=r"P(\mathcal{E}(r)) \ge 1 - \exp\Big(-\min\Big(\frac{r^2 \log M}{n \xi_n^4 c_s^2}, "
    r"\frac{r}{\xi_n^2 c_s}\Big)\Big)",
)
