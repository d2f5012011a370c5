import numpy as np
import pytest
from scipy import sparse

from glassnet.errors import InputError
from glassnet.tabular.schema import infer_schema

MATRIX = sparse.random_array((30, 100_000), density=0.001, rng=0, format="csr")
Y = np.arange(30) % 2


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "dok"])
def test_a_wide_matrix_stays_sparse(format):
    dataset = infer_schema(MATRIX.asformat(format), Y)
    assert (dataset.schema.columns, dataset.schema.sparse_count) == ([], 100_000)
    for rows in slice(3, 9), np.array([7, 7, 0]), Y == 1:
        actual = dataset.features.take(rows).sparse.to_dense()
        np.testing.assert_array_equal(actual, MATRIX.toarray()[rows])


def test_dense_and_sparse_matrices_predict_from_each_other():
    matrix = MATRIX[:, :3000]
    features = infer_schema(matrix, Y).schema.read(matrix.toarray())
    np.testing.assert_array_equal(features.sparse.indices, matrix.indices)
    np.testing.assert_array_equal(features.sparse.offsets, matrix.indptr)
    features = infer_schema(matrix.toarray(), Y).schema.read(matrix)
    np.testing.assert_array_equal(features.numbers, matrix.toarray())


def test_another_width_is_rejected():
    with pytest.raises(InputError, match="a matrix of 100,000 numeric columns"):
        infer_schema(MATRIX, Y).schema.read(MATRIX[:, :500])
