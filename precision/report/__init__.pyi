from .pages.markdown import escape as escape
from .pages.page import VISIBLE as VISIBLE, Page as Page
from .wording import readable as readable
