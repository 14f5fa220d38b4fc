"""A chapter's kernel runs this first, as `PYTHONSTARTUP`. Its figures then come out as SVG."""


def _show_figures_as_svg() -> None:
    from IPython.core.interactiveshell import InteractiveShell

    def bundle(figure: object) -> dict[str, str]:
        from matplotlib.figure import Figure

        from annotated_transformer.toolkit.views.vector import svg  # a copy installs it first

        assert isinstance(figure, Figure)
        return {"image/svg+xml": svg(figure)}

    formatter = InteractiveShell.instance().display_formatter
    assert formatter
    formatter.mimebundle_formatter.for_type_by_name("matplotlib.figure", "Figure", bundle)
    formatter.active_types = [kind for kind in formatter.format_types if kind != "image/png"]


_show_figures_as_svg()
