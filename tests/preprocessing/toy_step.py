"""A whole step in one file: principal components of all terms, with their ONNX nodes."""

from sklearn.decomposition import PCA

from foldwise.learners import Parameter
from foldwise.preprocessing.step import Stage, Step
from foldwise.preprocessing.transformers import Dense, Term, Transformer


class Principal(Transformer):
    def __init__(self, count):
        self.count = count

    def fit(self, x, y=None):
        fitted = PCA(self.count).fit(x)
        self.weights_, self.centre_ = fitted.components_.T, fitted.components_ @ fitted.mean_
        return self

    def transform(self, x):
        return x @ self.weights_ - self.centre_

    def terms(self, given=()):
        columns = tuple(dict.fromkeys(name for term in given for name in term.columns))
        return [Term(f"component {k + 1}", columns) for k in range(self.count)]

    def to_onnx(self, graph, x):
        return Dense(graph, graph.op("Sub", x.times(self.weights_), self.centre_), self.count)


class Components(Step):
    parameters = (Parameter("components", "Keep k principal components.", None, integer=(1, 100), choices=(None,)),)

    def stages(self, keys, data):
        return [Stage.of(Principal(keys["components"]))] if keys["components"] else []
