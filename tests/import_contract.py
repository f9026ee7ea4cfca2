"""An import-linter contract: a package is entered by its `__init__` or a module that it has `EXPORTED`."""

from importlib import import_module

from importlinter import Contract, ContractCheck, output


class Exported(Contract):
    def check(self, graph, verbose):
        private = []
        for package in graph.find_children("precision"):
            if inside := graph.find_descendants(package):
                exported = {
                    f"{package}.{name}" for name in getattr(import_module(package), "EXPORTED", "").split()
                }
                for module in sorted(inside - exported):
                    importers = graph.find_modules_that_directly_import(module) - inside - {package}
                    private += [f"{each} -> {module}" for each in importers if each.startswith("precision")]
        return ContractCheck(kept=not private, metadata={"imports": private})

    def render_broken_contract(self, check):
        for each in check.metadata["imports"]:
            output.print_error(each)
