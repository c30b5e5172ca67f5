#!/usr/bin/env python3
"""usage: export_sklearn.py FOLDER. Fits scikit-learn, LightGBM and XGBoost models, and exports them as usual."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cases
import lightgbm
import numpy as np
import onnxmltools
import skl2onnx
import xgboost
from onnxmltools.convert.common import data_types as boosted_types
from skl2onnx.common.data_types import FloatTensorType
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    pipeline,
    preprocessing,
    svm,
    tree,
)

FEATURES = 4
X = cases.random_floats((80, FEATURES))
COUNTS = np.floor(np.abs(X) * 1.5).clip(0, 2)
GAPS = np.where(X > 1, np.nan, X)
AMOUNT = X[:, 0] * 2 + np.sin(X[:, 1])
TWO_CLASSES = (AMOUNT > 0).astype(np.int64)
THREE_CLASSES = np.array([7, 3, 5])[np.digitize(AMOUNT, [-1, 1])]
TEXTS = np.array(["flee", "idle", "attack"])[np.digitize(AMOUNT, [-1, 1])]

Fit = tuple[str, Any, Any, Any]  # A name, an estimator, its features and its target.


def classifiers() -> Iterator[Fit]:
    of_any_target = {
        "logistic": linear_model.LogisticRegression,
        "svc": svm.SVC,
        "svc_probabilities": partial(svm.SVC, probability=True),
        "mlp": partial(neural_network.MLPClassifier, (8,), max_iter=20),
        "forest": partial(ensemble.RandomForestClassifier, 5),
        "boosting": partial(ensemble.GradientBoostingClassifier, n_estimators=5),
        "lightgbm": partial(lightgbm.LGBMClassifier, n_estimators=5, min_child_samples=5, verbose=-1, n_jobs=1),
    }
    for name, make in of_any_target.items():
        yield from ((f"{name}_binary", make(), X, TWO_CLASSES), (f"{name}_texts", make(), X, TEXTS))
    logistic, bayes = linear_model.LogisticRegression, naive_bayes.GaussianNB
    others = {
        "linear_svc": svm.LinearSVC(),
        "polynomial_svc": svm.NuSVC(kernel="poly"),
        "ridge_classifier": linear_model.RidgeClassifier(),
        "sgd": linear_model.SGDClassifier(loss="log_loss"),
        "discriminant": discriminant_analysis.LinearDiscriminantAnalysis(),
        "gaussian_bayes": bayes(),
        "bernoulli_bayes": naive_bayes.BernoulliNB(),
        "neighbours": neighbors.KNeighborsClassifier(3),
        "tree": tree.DecisionTreeClassifier(max_depth=4),
        "ada_boost": ensemble.AdaBoostClassifier(n_estimators=3),
        "one_against_the_rest": multiclass.OneVsRestClassifier(logistic()),
        "calibrated": calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
        "voting": ensemble.VotingClassifier(
            [("a", logistic()), ("b", bayes())], voting="soft", flatten_transform=False
        ),
    }
    yield from ((name, estimator, X, THREE_CLASSES) for name, estimator in others.items())
    yield "xgboost_binary", xgboost.XGBClassifier(n_estimators=5, n_jobs=1), GAPS, TWO_CLASSES
    yield "xgboost_classes", xgboost.XGBClassifier(n_estimators=5, n_jobs=1), X, np.digitize(AMOUNT, [-1, 1])


def regressors() -> Iterator[Fit]:
    estimators = {
        "ridge": linear_model.Ridge(),
        "svr": svm.SVR(),
        "sigmoid_svr": svm.SVR(kernel="sigmoid"),
        "mlp_regressor": neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=20),
        "neighbours_regressor": neighbors.KNeighborsRegressor(3),
        "extra_trees": ensemble.ExtraTreesRegressor(5),
        "gaussian_process": gaussian_process.GaussianProcessRegressor(alpha=0.1, optimizer=None),
        "lightgbm_regressor": lightgbm.LGBMRegressor(n_estimators=5, min_child_samples=5, verbose=-1, n_jobs=1),
        "xgboost_regressor": xgboost.XGBRegressor(n_estimators=5, n_jobs=1),
    }
    yield from ((name, estimator, X, AMOUNT) for name, estimator in estimators.items())
    yield "two_targets", linear_model.LinearRegression(), X, np.stack([AMOUNT, -AMOUNT], 1)
    yield "poisson", linear_model.PoissonRegressor(), X, np.abs(AMOUNT)


def transformers() -> Iterator[Fit]:
    columns = [("scaled", preprocessing.RobustScaler(), [0, 1]), ("kept", "passthrough", [3])]
    estimators = {
        "scalers": pipeline.make_pipeline(preprocessing.StandardScaler(), preprocessing.MinMaxScaler(clip=True)),
        "normalizer": pipeline.make_pipeline(preprocessing.MaxAbsScaler(), preprocessing.Normalizer()),
        "binarizer": preprocessing.Binarizer(),
        "polynomial": preprocessing.PolynomialFeatures(),
        "power": preprocessing.PowerTransformer(),
        "bins": preprocessing.KBinsDiscretizer(3, encode="onehot-dense"),
        "columns": compose.ColumnTransformer(columns),
        "best_features": feature_selection.SelectKBest(k=2),
        "components": decomposition.PCA(2, whiten=True),
        "k_means": cluster.KMeans(3),
        "mixture": mixture.GaussianMixture(2),
        "one_class": svm.OneClassSVM(),
    }
    yield from ((name, estimator, X, TWO_CLASSES) for name, estimator in estimators.items())
    yield "imputer", impute.SimpleImputer(), GAPS, None
    yield "one_hot", preprocessing.OneHotEncoder(sparse_output=False), COUNTS.astype(np.int64), None
    yield "ordinal", preprocessing.OrdinalEncoder(), COUNTS.astype(np.int64) * 2, None


def export(estimator: Any, features: Any, target: Any, rows: int | None, path: Path) -> None:
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    estimator.fit(features, target)
    library = type(estimator).__module__.split(".")[0]
    if library == "sklearn":
        kind = FloatTensorType if features.dtype == np.float32 else skl2onnx.common.data_types.Int64TensorType
        model = skl2onnx.convert_sklearn(estimator, initial_types=[("X", kind([rows, FEATURES]))])
    else:
        convert = onnxmltools.convert_lightgbm if library == "lightgbm" else onnxmltools.convert_xgboost
        model = convert(estimator, initial_types=[("X", boosted_types.FloatTensorType([rows, FEATURES]))])
    path.write_bytes(model.SerializeToString())


def main() -> None:
    folder = cases.start()
    for name, estimator, features, target in (*classifiers(), *regressors(), *transformers()):
        for batch, rows in cases.batches():
            # An open batch gets many rows, so that they reach many leaves and classes.
            inputs = {"X": features[: 20 if batch == "open" else rows]}
            write = partial(export, estimator, features, target, None if batch == "open" else rows)
            cases.add(folder / f"sklearn-{name}-{batch}.onnx", write, inputs)


if __name__ == "__main__":
    main()
