"""Tables 4.1 and 4.2: one picture compressed at rising ranks."""

from itertools import pairwise

from eigengate.cli.studies import report
from eigengate.cli.studies.reproduce import printed
from eigengate.cli.studies.reproduce.chapter import Chapter, Finding
from eigengate.cli.studies.reproduce.faces import Photo
from eigengate.factor.codec import Compressed, Factorization, compress, decompress
from eigengate.vision.pictures import png

Series = dict[int, Compressed]


def compression_chapters(photo: Photo) -> list[Chapter]:
    svd, nmf = (
        {rank: compress(photo.pixels, method, rank=rank) for rank in printed.TABLE_4_2}
        for method in (Factorization.SVD, Factorization.NMF)
    )
    return [_svd_chapter(photo, svd), _nmf_chapter(photo, svd, nmf)]


def _svd_chapter(photo: Photo, svd: Series) -> Chapter:
    rows, equal = [], 0
    for rank, (ratio, mse) in printed.TABLE_4_1.items():
        ours = svd[rank]
        same = round(ours.truncation_mse, 2) == mse
        equal += same
        figures = (f"{x:.2f}" for x in (ratio, ours.thesis_ratio, mse, ours.truncation_mse))
        verdict = report.badge("equal" if same else "differs", good=same)
        numbers = round(photo.pixels.size / ours.thesis_ratio)
        rows.append([rank, *figures, verdict, f"{numbers:,}", *_file(ours)])
    headers = ["Rank", "Ratio, thesis", "Ratio, ours", "MSE, thesis", "MSE, ours", "Match"]
    section = report.section(
        "Table 4.1: compression by SVD",
        report.paragraph(
            f"ORL picture {photo.name} keeps its k largest singular values, and is rounded and "
            "clipped to 8 bits. The ratio is mn / k(m + n + 1)."
        ),
        report.table([*headers, "Numbers kept", "Our file, bytes", "Its MSE"], rows),
        report.note(
            "The thesis's storage column counts numbers, not bytes, and its ratio at rank 15 is a "
            "misprint. The last two columns describe the real file that Eigengate writes."
        ),
        report.heading("Figure 4.5: the files, decoded"),
        _series(photo, {rank: svd[rank] for rank in printed.TABLE_4_1}),
    )
    detail = f"{equal} of {len(rows)} errors equal the thesis's to the last digit."
    return Chapter(Finding("Table 4.1, SVD", equal == len(rows), detail), [section])


def _nmf_chapter(photo: Photo, svd: Series, nmf: Series) -> Chapter:
    ranks = list(printed.TABLE_4_2)
    theirs = [mse * 255**2 for mse in printed.TABLE_4_2.values()]
    ours, best = ([series[rank].truncation_mse for rank in ranks] for series in (nmf, svd))
    rows = [
        [rank, f"{printed.TABLE_4_2[rank]:.4f}", *(f"{x:,.2f}" for x in mse), *_file(nmf[rank])]
        for rank, mse in zip(ranks, zip(theirs, ours, best, strict=True), strict=True)
    ]
    headers = ["Rank", "Thesis, as printed", "Thesis × 255²", "Our NMF", "Our SVD"]
    lines = [
        report.Line("NMF, thesis × 255²", ranks, theirs),
        report.Line("NMF, ours", ranks, ours),
        report.Line("SVD, ours", ranks, best, reference=True),
    ]
    section = report.section(
        "Table 4.2: compression by NMF",
        report.paragraph(
            "The thesis's errors for NMF make sense only for grey levels from 0 to 1, while Table "
            "4.1 uses 0 to 255. On one scale they lie above the SVD's and grow with the rank, "
            "which a converged solver cannot give. Errors are MSE."
        ),
        report.table([*headers, "Our NMF file, bytes", "Its MSE"], rows),
        report.chart("Error by rank", report.Plot("rank", "MSE, 0–255 scale", lines, log_y=True)),
        report.heading("Figure 4.6: the files, decoded"),
        _series(photo, nmf),
    )
    wins = sum(one < other for one, other in zip(ours, best, strict=True))
    falls = all(after < before for before, after in pairwise(ours))
    detail = (
        f"NMF beats the SVD at {wins} of {len(ranks)} ranks. Its error "
        f"{'falls steadily' if falls else 'goes'} from {ours[0]:.1f} to {ours[-1]:.1f}, where the "
        f"thesis's rises from {theirs[0]:,.0f} to {theirs[-1]:,.0f}."
    )
    return Chapter(Finding("Table 4.2, NMF", wins == len(ranks), detail), [section])


def _file(compressed: Compressed) -> list[str]:
    return [f"{len(compressed.data):,}", f"{compressed.mse:.2f}"]


def _series(photo: Photo, series: Series) -> report.Html:
    decoded = [
        (png(decompress(one.data)), f"rank {rank}\n{one.psnr:.1f} dB")
        for rank, one in series.items()
    ]
    return report.pictures([(png(photo.pixels), "original"), *decoded])
