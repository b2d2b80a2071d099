"""What `plainfit train` and `predict` do, as a script over pandas and scikit-learn.

python command_peer.py train TABLE MODEL
python command_peer.py predict MODEL TABLE OUT
"""

import pickle
import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import train_test_split


def encode(table: pd.DataFrame, levels: dict[str, pd.Index]) -> pd.DataFrame:
    """Codes, which scikit-learn's trees fit much faster than one-hot columns."""
    return table.assign(**{name: known.get_indexer(table[name]) for name, known in levels.items()})


def train(table_path: str, model_path: str) -> None:
    table = pd.read_csv(table_path)
    y, classes = pd.factorize(table.pop("target"), sort=True)
    labels = table.select_dtypes(exclude="number")
    levels = {name: pd.factorize(column, sort=True)[1] for name, column in labels.items()}
    X = encode(table, levels)
    X_known, X_held, y_known, y_held = train_test_split(X, y, test_size=0.2, random_state=0)
    forest = RandomForestClassifier(min_samples_leaf=1e-5, n_jobs=-1, random_state=0)
    probabilities = forest.fit(X_known, y_known).predict_proba(X_held)
    print(accuracy_score(y_held, probabilities.argmax(axis=1)), log_loss(y_held, probabilities))
    with open(model_path, "wb") as file:
        pickle.dump((forest.fit(X, y), levels, classes), file, pickle.HIGHEST_PROTOCOL)


def predict(model_path: str, table_path: str, out_path: str) -> None:
    with open(model_path, "rb") as file:
        forest, levels, classes = pickle.load(file)
    table = pd.read_csv(table_path)
    probabilities = forest.predict_proba(encode(table[forest.feature_names_in_], levels))
    table["prediction"] = classes[probabilities.argmax(axis=1)]
    table[[f"probability_{label}" for label in classes]] = probabilities
    table.to_csv(out_path, index=False)


if __name__ == "__main__":
    {"train": train, "predict": predict}[sys.argv[1]](*sys.argv[2:])
