"""The operator's commands for what is stored: backing it up, checking it and pruning it."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.cli.operate import PANEL, DataDir, load_settings, open_database

if TYPE_CHECKING:
    from foldwise.store import Store
    from foldwise.store.files.backups import Manifest

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def backup(folder: Annotated[Path, typer.Argument(help="A new folder.")], data_dir: DataDir = None) -> None:
    """Copy every dataset, job, model and key into a folder. The service may go on running."""
    from foldwise.store.files.backups import back_up

    with _opened(data_dir) as store:
        print(f"Backed up to {folder}. {_contents(back_up(store, folder))}")


@commands.command(rich_help_panel=PANEL)
def restore(
    folder: Annotated[Path, typer.Argument(help="What `foldwise backup` made.")], data_dir: DataDir = None
) -> None:
    """Fill an empty service from a backup of any stack. Jobs that had not ended go on."""
    from foldwise.store.files import backups

    with _opened(data_dir, migrated=False, paired=False) as store:
        manifest = backups.restore(store, folder)
    print(f"Restored the backup of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC. {_contents(manifest)}")


@commands.command(rich_help_panel=PANEL)
def verify(
    repair: Annotated[bool, typer.Option("--repair", help="Have workers compute jobs' files again.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Check every stored file against its hash. Print those that are lost or damaged, and then exit with 1."""
    from foldwise.store.files import verification
    from foldwise.store.recovery import request_repair
    from foldwise.store.registry.lookup import why_versions_cannot_load

    with _opened(data_dir) as store:
        found = verification.verify(store)
        for key in found.damaged:
            print(request_repair(store, key) if repair else key)
        for message in (unloadable := why_versions_cannot_load(store)):
            print(message, file=sys.stderr)
    counts = f"Files checked: {found.checked:,}. Lost or damaged: {len(found.damaged):,}."
    print(f"{counts} Bad copies dropped from this host's cache: {found.dropped_copies:,}.", file=sys.stderr)
    if found.unknown:
        print("The database has no record of these folders, which are left alone:", file=sys.stderr)
        print(*found.unknown, sep="\n", file=sys.stderr)
    if found.damaged and not repair:
        remedy = "`--repair` computes a job's files again. Put a dataset's or a model's files back from a backup."
        print(remedy, file=sys.stderr)
    raise typer.Exit(1 if found.damaged or unloadable else 0)


@commands.command(rich_help_panel=PANEL)
def prune(
    older_than: Annotated[float, typer.Option(min=0, metavar="DAYS", help="The age of what is deleted.")],
    data_dir: DataDir = None,
) -> None:
    """Delete every owner's jobs that ended that long ago, and the datasets and model versions unused for as long."""
    from foldwise.store.files import cleanup

    with _opened(data_dir) as store:
        deleted = cleanup.prune(store, older_than)
        cleanup.trim_cache(store)
    counts = f"Deleted jobs: {deleted['jobs']:,}. Deleted datasets: {deleted['datasets']:,}."
    print(f"{counts} Deleted model versions: {deleted['models']:,}.")


@commands.command("adopt-storage", rich_help_panel=PANEL)
def adopt_storage(data_dir: DataDir = None) -> None:
    """Tie the storage to this database, in place of any other. No dataset, job or model is deleted."""
    from foldwise.store.files.pairing import adopt

    with _opened(data_dir, paired=False) as store:
        adopt(store)
    print(f"The storage {store.blobs.address} now belongs to the database {store.database.address}.")


@contextmanager
def _opened(data_dir: Path | None, *, migrated: bool = True, paired: bool = True) -> Iterator["Store"]:
    from foldwise.store import open_store
    from foldwise.store.files.pairing import require_paired

    settings = load_settings(data_dir)
    with open_database(settings, migrated=migrated), closing(open_store(settings)) as store:
        if paired:
            require_paired(store)
        yield store


def _contents(manifest: "Manifest") -> str:
    counts = f"Datasets: {manifest.datasets:,}. Jobs: {manifest.jobs:,}. Files: {len(manifest.files):,}."
    return f"{counts} Model versions: {manifest.model_versions:,}."
