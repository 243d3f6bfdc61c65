import ast
import textwrap

import api_page
import pytest

import pydiar

PUBLIC = api_page.public_objects()
FUNCTIONS = {
    one.path: one
    for parent in PUBLIC.values()
    for one in (api_page.members(parent) if parent.is_class else [parent])
    if one.is_function
}
CANNOT_FAIL = {"pydiar.adapters.pyannote.PyannotePipeline.to"}
"""The paths of functions that take arguments and have no error to tell of."""


def test_the_page_is_current():
    assert api_page.PAGE.read_text("utf-8") == api_page.page(), "run python tools/api_page.py"


def test_the_page_has_every_name_of_the_package():
    assert {f"pydiar.{name}" for name in dir(pydiar)} <= PUBLIC.keys()


def test_every_class_has_a_docstring():
    assert not [name for name, one in PUBLIC.items() if one.is_class and not one.has_docstring]


def raised_in(function):
    """The exceptions that its own body raises."""
    return {
        ast.unparse(node.exc.func)
        for node in ast.walk(ast.parse(textwrap.dedent(function.source)))
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call)
    }


@pytest.mark.parametrize("path", FUNCTIONS)
def test_arguments_result_and_errors_are_documented(path):
    function = FUNCTIONS[path]
    sections = {section.kind.value: section.value for section in api_page.sections(function)}
    assert "text" in sections
    arguments = [one.name for one in api_page.parameters(function)]
    assert [one.name.lstrip("*") for one in sections.get("parameters", [])] == arguments
    assert bool(sections.keys() & {"returns", "yields"}) == (str(function.returns) != "None")
    errors = {str(one.annotation) for one in sections.get("raises", [])}
    assert errors >= raised_in(function)
    assert errors or not arguments or path in CANNOT_FAIL
