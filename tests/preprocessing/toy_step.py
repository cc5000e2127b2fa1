"""A whole step in one file: principal components of all terms."""

from sklearn.decomposition import PCA

from foldwise.learners import Parameter
from foldwise.preprocessing.step import Stage, Step


class Components(Step):
    parameters = (Parameter("components", "Keep k principal components.", None, integer=(1, 100), choices=(None,)),)

    def stages(self, keys, data):
        return [Stage.of("components", PCA, n_components=keys["components"])] if keys["components"] else []
