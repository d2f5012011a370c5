"""The reported loss beside the saved model's loss on a test quarter.

python -m benchmarks.scores [--splits N] [NAME | PATH:TARGET[:TASK]]...
"""

from statistics import fmean, geometric_mean

from benchmarks.labelled_tables import PACKAGED_TABLES, load_table, parse_arguments
from glassnet.tabular.inspection import evaluate_dataset, train_model
from glassnet.tabular.schema import infer_schema


def measure_losses(table, split_index):
    training, test = table.split_rows(split_index)
    dataset = infer_schema(training, table.target, task=table.task)
    model = train_model(dataset, importances=False).model
    test_loss = evaluate_dataset(model, model.schema.read_dataset(test)).loss
    return model.training.evaluation.held_out.loss, test_loss, model.training.run.split


def main():
    args = parse_arguments(__doc__, list(PACKAGED_TABLES))
    print(f"{'':22}{'reported':>12}{'test':>12}{'ratio':>7}  split")
    all_ratios, independent_ratios = [], []
    for table in map(load_table, args.tables):
        runs = [measure_losses(table, split_index) for split_index in range(args.splits)]
        reported_losses, test_losses, splits = zip(*runs, strict=True)
        reported, test, split = fmean(reported_losses), fmean(test_losses), splits[0]
        all_ratios.append(ratio := reported / test)
        if split.kind == "random" and not split.keeps_duplicates_together:
            independent_ratios.append(ratio)
        print(f"{table.name:22}{reported:12.5g}{test:12.5g}{ratio:7.3f}  {split.description}")
    for label, ratios in ("tables", all_ratios), ("with independent rows", independent_ratios):
        if ratios:
            print(f"geometric mean of {len(ratios)} {label}: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
