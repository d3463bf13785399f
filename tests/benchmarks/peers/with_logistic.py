import sys

import pandas
from sklearn.linear_model import LogisticRegression

table = pandas.read_csv(sys.argv[1]).dropna()
fit = LogisticRegression(C=1e12).fit(table.iloc[:, :-1], table.iloc[:, -1])
print(fit.intercept_, fit.coef_)
