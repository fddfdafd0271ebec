"""`portfarm build`: as far as the bundles, on a machine that needs no card."""

from argparse import Namespace
from dataclasses import replace

from portfarm import log, output
from portfarm.build.bundle import pack, read_bundle
from portfarm.build.farm import BuildOptions
from portfarm.commands import steps
from portfarm.jobs import plan_jobs
from portfarm.load.projects import load_projects
from portfarm.model.status import Status
from portfarm.run.farm import judge_build, publish_port
from portfarm.run.results import new_result
from portfarm.shards.parts import build_part


def main(args: Namespace) -> int:
    with steps.sitting_for(args) as here:
        if part := build_part(args):
            args = part.args
        jobs = plan_jobs(load_projects(args.paths), args.lanes, args.toolchains)
        building = BuildOptions(args.executor, args.jobs, bool(args.lanes), here.store)
        folders = steps.build(jobs, here.scratch, building, args.base)
        results, ports = [], []
        for folder in folders:
            bundle = read_bundle(folder)
            if not (bundle.failure or part):
                message = f"{'the rest' if bundle.unbuilt else 'it'} builds, and has not been run"
                built = new_result(bundle, "port", "build", Status.UNVERIFIED, message)
                results.append(replace(built, executed=True))
            results += judge_build(bundle, args.history, args.accept)
            ports.append(publish_port(folder, bundle, here.out))
            pack(folder, output.bundles_folder(here.out))
        log.info(f"the bundles are in {output.bundles_folder(here.out)}")
        run = here.record(results, ports, folders)
        return part.conclude(run, folders, here.out) if part else steps.conclude(run, here.out)
