[(jsx_text) (html_character_reference)] @prose
; A tag in lower case is the host's own element.
((jsx_opening_element name: (identifier) @keyword) (#match? @keyword "^[a-z]"))
((jsx_closing_element name: (identifier) @keyword) (#match? @keyword "^[a-z]"))
((jsx_self_closing_element name: (identifier) @keyword) (#match? @keyword "^[a-z]"))
(jsx_opening_element name: (_) @of) @call
(jsx_self_closing_element name: (_) @of) @call
