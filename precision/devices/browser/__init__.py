"""Any device with a browser: a page that draws through WebGL2, and the result file that it saves."""
