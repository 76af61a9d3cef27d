"""The slider in a notebook."""

from typing import Any

from ..errors import import_extra
from .slider import Slider


def slider_widget(slider: Slider) -> Any:
    """Returns an ipywidgets box of the slider and, under it, the answer and the curves."""
    ipywidgets = import_extra("ipywidgets", "notebooks")
    handle = ipywidgets.SelectionSlider(
        options=[(stop.limit, index) for index, stop in enumerate(slider.stops)],
        value=slider.start,
        description=slider.name,
        style={"description_width": "initial"},
        layout={"width": "90%"},
    )
    view = ipywidgets.HTML(slider.frame(slider.start))
    ipywidgets.dlink((handle, "value"), (view, "value"), slider.frame)
    return ipywidgets.VBox([handle, view])
