from .classifier import KinregClassifier as KinregClassifier
from .comparison import compare_classifiers as compare_classifiers
from .comparison import compare_on as compare_on
from .result import ClassifierComparison as ClassifierComparison
