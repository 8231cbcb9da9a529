"""SVM scoring of the paper model beside scikit-learn's ``decision_function``.

    python benchmarks/svm_scoring.py MANIFEST

Both score the same frames with the same support vectors, one call a clip and SVM, on one thread.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
from common import Row, print_races
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from ebs_decoder.acoustic.model import Model
from ebs_decoder.acoustic.paper.paper_svms import NODES, PaperSvms, Svm
from ebs_decoder.audio import load_audio
from ebs_decoder.corpus import read_manifest


def as_svc(svm: Svm) -> SVC:
    """scikit-learn cannot import an SVM, so fit a toy one and swap its arrays. The outputs are compared."""
    svc = SVC(kernel="linear") if svm.gamma is None else SVC(gamma=svm.gamma)
    svc.fit(np.eye(2, len(svm.mean)), [False, True])
    svc.support_vectors_ = svm.vectors.astype(float)
    svc.support_ = np.arange(len(svm.weights), dtype=np.int32)
    svc._n_support = np.array([len(svm.weights), 0], np.int32)
    svc._dual_coef_, svc._intercept_ = -svm.weights[None].astype(float), np.array([-svm.bias])
    return svc


def svm_scoring_row(manifest: str, clips: int = 20, rounds: int = 3) -> Row:
    """The best of ``rounds`` over clips spread evenly over the manifest."""
    model = Model.load("paper")
    svms, rows = model.svms, read_manifest(manifest)
    assert isinstance(svms, PaperSvms)
    chosen = rows[:: max(len(rows) // clips, 1)][:clips]
    parameters = [svms.parameters(load_audio(row.audio).samples) for row in chosen]
    seconds = sum(map(len, parameters)) * model.frame_step
    peers = [(node, svm, as_svc(svm)) for node, svm in zip(NODES, svms.machines, strict=True)]

    def with_scikit_learn(frames: np.ndarray) -> np.ndarray:
        return np.transpose(
            [svc.decision_function((node.inputs(frames) - svm.mean) / svm.scale) for node, svm, svc in peers]
        )

    def timed(score: Callable[[np.ndarray], np.ndarray]) -> tuple[float, np.ndarray]:
        times = []
        for _ in range(rounds):
            start = time.process_time()
            margins = [score(frames) for frames in parameters]
            times.append(time.process_time() - start)
        return min(times) / seconds, np.vstack(margins)

    with threadpool_limits(1):
        (ours, our_margins), (theirs, their_margins) = timed(svms.score), timed(with_scikit_learn)
    agreement = f"margins within {np.abs(our_margins - their_margins).max():.0e}"
    return Row("SVM scoring of the paper model", "scikit-learn decision_function", ours, theirs, agreement)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print_races([svm_scoring_row(sys.argv[1])])
