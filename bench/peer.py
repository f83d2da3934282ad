"""The benchmark's peers. Each line on stdin names a function here and gives its arguments."""

import itertools
import json
import os
import re
import sys
import time
import warnings
from importlib import metadata

import numpy as np
import pandas as pd
import scipy.sparse
import sklearn.svm
import sklearnex.svm
import vowpalwabbit
from river import anomaly, ensemble
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, HistGradientBoostingRegressor, IsolationForest
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.naive_bayes import MultinomialNB

warnings.simplefilter("ignore", FutureWarning)


def timed(do):
    began = time.perf_counter()
    result = do()
    return result, time.perf_counter() - began


def dense(x):
    return np.asarray(x.toarray() if scipy.sparse.issparse(x) else x, dtype="float64")


def kernel_values(a, b, kernel, gamma):
    return pairwise_kernels(a.astype("float64"), b.astype("float64"), kernel, **({"gamma": gamma} if kernel == "rbf" else {}))


def objective(model, labels, kernel, gamma):
    """The minimised dual in float64, summed over the pairs of classes. Labels are those of the support vectors."""
    coefs, vectors, total = dense(model.dual_coef_), model.support_vectors_, 0
    for a, b in itertools.combinations(range(len(model.classes_)), 2):
        coef = np.where(labels == a, coefs[b - 1], 0) + np.where(labels == b, coefs[a], 0)
        x, coef = vectors[coef != 0], coef[coef != 0]
        for i in range(0, len(coef), 1000):
            total += coef[i : i + 1000] @ kernel_values(x[i : i + 1000], x, kernel, gamma) @ coef / 2
        total -= np.abs(coef).sum()
    return total


def rounding(model, x, kernel, gamma):
    """The largest difference between a two-class model's scores and their float64 values."""
    vectors = model.support_vectors_.copy()
    if scipy.sparse.issparse(vectors):
        vectors.resize(vectors.shape[0], x.shape[1])  # oneDAL drops sparse columns from the end
    exact = kernel_values(x, vectors, kernel, gamma) @ dense(model.dual_coef_)[0] + model.intercept_[0]
    return float(np.abs(model.decision_function(x) - exact).max())


def single_objective(model, y, kernel, gamma):
    """The minimised dual of a one-class SVM, for which y is None, or of an SVR. y is that of the support vectors."""
    coef, x = dense(model.dual_coef_)[0], model.support_vectors_
    total = sum(coef[i : i + 1000] @ kernel_values(x[i : i + 1000], x, kernel, gamma) @ coef / 2 for i in range(0, len(coef), 1000))
    return total if y is None else total - y @ coef + model.epsilon * np.abs(coef).sum()


def read_features(data, rows):
    if not os.path.exists(data + ".csr"):
        return np.fromfile(data + ".x", "<f8").reshape(rows, -1)
    with open(data + ".csr") as file:
        entries = json.load(file)
    return scipy.sparse.csr_matrix((entries["Values"], entries["Places"], entries["Starts"]))


def svm(task, library, precision, compress, data, kernel, c, gamma, train, score):
    with open(data + ".y") as file:
        y = np.array(json.load(file))
    if task == "classify":
        classes, y = np.unique(y, return_inverse=True)
    x = read_features(data, len(y)).astype(precision)
    mostly_zeros = scipy.sparse.issparse(x) or bool(np.count_nonzero(x) < x.size / 4)
    if compress and mostly_zeros:
        x = scipy.sparse.csr_matrix(x)
    train, score = slice(train["From"], train["To"]), slice(score["From"], score["To"])
    name, own = {"classify": ("SVC", {"C": c}), "detect": ("OneClassSVM", {"nu": 0.5}), "regress": ("SVR", {"C": c, "epsilon": 0.1})}[task]
    model = getattr({"libsvm": sklearn.svm, "onedal": sklearnex.svm}[library], name)(kernel=kernel, gamma=gamma or "auto", tol=1e-3, cache_size=4000, **own)
    _, seconds = timed(lambda: model.fit(x[train], y[train]))
    if library == "onedal" and not hasattr(model, "_onedal_estimator"):
        sys.exit("scikit-learn-intelex fell back to LIBSVM")
    answer = {"fit_seconds": seconds, "mostly_zeros": mostly_zeros}
    if len(y[score]) > 0:
        model.predict(x[:100])
        scored = seconds = 0
        while seconds < 0.3:
            predicted, taken = timed(lambda: model.predict(x[score]))
            scored, seconds = scored + len(predicted), seconds + taken
        answer.update(rows_per_second=scored / seconds, correct=int((predicted == y[score]).sum()))
        if task == "classify" and len(classes) == 2:
            answer["rounding"] = rounding(model, x[score][-2000:], kernel, gamma)
    of_vectors = None if task == "detect" else y[train][model.support_]
    answer["objective"] = float((objective if task == "classify" else single_objective)(model, of_vectors, kernel, gamma))
    return answer


def replay(frame, warmup, batch, predict, learn):
    """Learns the first rows, then predicts each batch before it learns it."""
    labels = frame["label"].to_numpy()
    began, correct = time.perf_counter(), 0
    learn(0, warmup)
    for start in range(warmup, len(frame), batch):
        end = min(start + batch, len(frame))
        correct += int((np.array(predict(start, end), dtype=object) == labels[start:end]).sum())
        learn(start, end)
    return {"accuracy": correct / (len(frame) - warmup), "rows_per_second": len(frame) / (time.perf_counter() - began)}


def stream(path, rows, warmup, batch):
    """River's adaptive random forest, and from scikit-learn an SVM with hinge's defaults, boosting and extra trees."""
    frame = pd.read_csv(path, nrows=rows)
    y, features = frame["label"].to_numpy(), frame.drop(columns="label")
    numbers = features.select_dtypes("number")
    texts = [name for name in features if name not in numbers and features[name].nunique() < len(frame) / 2]

    forest = ensemble.AdaptiveRandomForestClassifier(seed=1)
    records = features[list(numbers) + texts].to_dict("records")

    def forest_learn(start, end):
        for i in range(start, end):
            forest.learn_one(records[i], y[i])

    raw = numbers.to_numpy(dtype="float64")
    one_hot = pd.get_dummies(features[texts]).to_numpy(dtype="float64") if texts else raw[:, :0]
    fitted = {}

    def scaled(start, end):
        return np.hstack([(raw[start:end] - fitted["mean"]) / fitted["deviation"], one_hot[start:end]])

    def svm_learn(_, end):
        start = max(0, end - 1000)
        if len(set(y[start:end])) > 1:
            deviation = raw[start:end].std(axis=0)
            fitted.update(mean=raw[start:end].mean(axis=0), deviation=np.where(deviation > 1e-12, deviation, 1))
            x = scaled(start, end)
            fitted["model"] = sklearn.svm.SVC(C=10, gamma=0.1 / x.var(axis=0).sum()).fit(x, y[start:end])

    def svm_predict(start, end):
        return fitted["model"].predict(scaled(start, end)) if fitted else [y[start - 1]] * (end - start)

    table = np.hstack([raw, one_hot])

    def refitted(make, every, history):
        """Replays a classifier that is fitted to so many of the last rows, whenever so many are new."""
        last = {"end": -every}

        def learn(_, end):
            start = max(0, end - history)
            if end - last["end"] >= every and len(set(y[start:end])) > 1:
                last.update(end=end, model=make().fit(table[start:end], y[start:end]))

        def predict(start, end):
            return last["model"].predict(table[start:end]) if "model" in last else [y[start - 1]] * (end - start)

        return replay(frame, warmup, batch, predict, learn)

    return {
        "boosting": refitted(lambda: HistGradientBoostingClassifier(max_iter=60, early_stopping=False, random_state=1), 500, rows),
        "trees": refitted(lambda: ExtraTreesClassifier(30, random_state=1), 1, 2000),
        "forest": replay(frame, warmup, batch, lambda a, b: [forest.predict_one(r) for r in records[a:b]], forest_learn),
        "svm": replay(frame, warmup, batch, svm_predict, svm_learn),
    }


def words(path, rows, warmup, batch):
    """Naive Bayes, a linear SVM by SGD and Vowpal Wabbit, each on hashed words and all history. Their times include splitting the texts."""
    frame = pd.read_csv(path, nrows=rows, keep_default_na=False)
    y, texts = frame["label"].to_numpy(), frame.drop(columns="label").agg(" ".join, axis=1).tolist()
    classes = sorted(set(y))

    def partially_fitted(model, **options):
        hashed = HashingVectorizer(n_features=2**18, alternate_sign=False, **options).transform
        return replay(frame, warmup, batch, lambda a, b: model.predict(hashed(texts[a:b])), lambda a, b: model.partial_fit(hashed(texts[a:b]), y[a:b], classes))

    wabbit = vowpalwabbit.Workspace(oaa=len(classes), quiet=True)

    def line(i):
        return "| " + " ".join(re.findall(r"\w+", texts[i].lower()))

    def wabbit_learn(start, end):
        for i in range(start, end):
            wabbit.learn(f"{1 + classes.index(y[i])} {line(i)}")

    return {
        "bayes": partially_fitted(MultinomialNB(alpha=0.1), norm=None),
        "sgd": partially_fitted(SGDClassifier(random_state=1)),
        "wabbit": replay(frame, warmup, batch, lambda a, b: [classes[wabbit.predict(line(i)) - 1] for i in range(a, b)], wabbit_learn),
    }


def detectors(path, rows, warmup, batch, key):
    """The ROC AUC of an isolation forest on the last 1,000 rows, and of half-space trees that know each column's range. With a key, the mean over the keys."""
    frame = pd.read_csv(path, nrows=rows)
    forests, trees = [], []
    for _, own in frame.groupby(key) if key else [(None, frame)]:
        features = own.drop(columns=["label", "step"], errors="ignore").select_dtypes("number")
        x, y, records = features.to_numpy(dtype="float64"), own["label"].to_numpy(), features.to_dict("records")
        half_space = anomaly.HalfSpaceTrees(seed=1, limits={name: (features[name].min(), features[name].max()) for name in features})
        by_forest, by_trees = [], []
        for record in records[:warmup]:
            half_space.learn_one(record)
        for start in range(warmup, len(own), batch):
            by_forest.extend(-IsolationForest(n_estimators=25, random_state=1).fit(x[max(0, start - 1000) : start]).score_samples(x[start : start + batch]))
            by_trees.extend(half_space.score_one(record) for record in records[start : start + batch])
            for record in records[start : start + batch]:
                half_space.learn_one(record)
        forests.append(roc_auc_score(y[warmup:], by_forest))
        trees.append(roc_auc_score(y[warmup:], by_trees))
    return {"forest": np.mean(forests), "trees": np.mean(trees)}


def boosting_error(path, rows, warmup, batch):
    """The mean absolute error of boosting, refitted on all history every 500 rows."""
    frame = pd.read_csv(path, nrows=rows, keep_default_na=False)
    y, features = frame["label"].to_numpy(dtype="float64"), frame.drop(columns="label")
    x = pd.get_dummies(features[[name for name in features if name in features.select_dtypes("number") or features[name].nunique() <= 100]]).to_numpy(dtype="float64")
    predicted, fitted_at = [], -500
    for start in range(warmup, len(frame), batch):
        if start - fitted_at >= 500:
            model, fitted_at = HistGradientBoostingRegressor(max_iter=60, early_stopping=False, random_state=1).fit(x[:start], y[:start]), start
        predicted.extend(model.predict(x[start : start + batch]))
    return float(np.abs(y[warmup:] - predicted).mean())


def refits(data, window, windows, c):
    """Seconds for one refit of a key, as a plain loop does it: standardise its window, and fit an SVM with hinge's gamma."""
    with open(data + ".y") as file:
        _, y = np.unique(json.load(file), return_inverse=True)
    x = np.fromfile(data + ".x", "<f8").reshape(len(y), -1)

    def refit_all():
        for start in range(0, windows * window, window):
            rows = x[start : start + window]
            deviation = rows.std(axis=0)
            varies = deviation > 1e-12
            scaled = (rows - rows.mean(axis=0)) / np.where(varies, deviation, 1)
            sklearn.svm.SVC(C=c, gamma=0.1 / varies.sum()).fit(scaled, y[start : start + window])

    return timed(refit_all)[1] / windows


def versions():
    return ", ".join(f"{name} {metadata.version(name)}" for name in ("scikit-learn", "scikit-learn-intelex", "river", "vowpalwabbit"))


for line in sys.stdin:
    request = json.loads(line)
    functions = {function.__name__: function for function in (svm, stream, words, detectors, boosting_error, refits, versions)}
    print(json.dumps(functions[request["Function"]](**request["Arguments"])), flush=True)
