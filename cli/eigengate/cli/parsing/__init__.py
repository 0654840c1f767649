"""Reading what people type or save: tables, dates, hours and folders of pictures."""
