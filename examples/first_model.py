"""Train, score, save and use a model on a real table that ships inside scikit-learn."""

import tempfile
from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

import plainfit

data = load_breast_cancer()
table = pl.DataFrame(data.data, schema=data.feature_names.tolist())
table = table.with_columns(diagnosis=data.target_names[data.target])

model = plainfit.train(table, target="diagnosis")

result = model.result_
print(f"Wisconsin breast cancer: {result.rows} tumours, {result.held_out_rows} held out")
for name in ("accuracy", "log_loss"):
    value, low, high, baseline = result.scores[name]
    print(f"{name:9} {value:.3f}   ({low:.3f} to {high:.3f}; baseline {baseline:.3f})")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "tumours.plainfit")
    plainfit.save(model, path)
    print("Saved and loaded, it calls the first tumour", plainfit.load(path).predict(table[:1])[0])
