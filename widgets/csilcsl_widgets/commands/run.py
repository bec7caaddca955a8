"""Run a simulated study of one target in a network."""

import argparse

import csilcsl_core as cl

from . import flags, output, report_flag


def configure(parser: argparse.ArgumentParser) -> None:
    flags.add_network(parser)
    parser.add_argument("--target", required=True, metavar="T", help="the variable to study")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    report_flag.add(parser)
    flags.add_settings(parser)


def execute(options: argparse.Namespace) -> None:
    report_flag.check(options, [options.network])
    settings = flags.settings(options)
    network = cl.load_network(options.network)
    with output.progress_on_stderr():
        study = cl.Study(network, options.target, settings)
        study.run()
        report_flag.write(options.report, study)
    output.print_notes(study)
    print(output.as_json(output.summary(study)) if options.json else output.as_text(study))
