import sys

import pandas
from sklearn.linear_model import LinearRegression

table = pandas.read_csv(sys.argv[1]).dropna()
fit = LinearRegression().fit(table.iloc[:, :1], table.iloc[:, -1])
print(fit.intercept_, fit.coef_)
