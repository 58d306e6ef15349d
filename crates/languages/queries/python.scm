(comment) @comment
(string) @string
(interpolation) @code
[(format_specifier) (type_conversion)] @string
(identifier) @use

(function_definition return_type: (_) @annotation)
(typed_parameter type: (_) @annotation)
(typed_default_parameter type: (_) @annotation)
(assignment type: (_) @annotation)
(class_definition superclasses: (argument_list (subscript) @annotation))
((assignment left: (identifier) @_all right: [(list) (tuple)] @annotation) (#eq? @_all "__all__"))
((augmented_assignment left: (identifier) @_all right: [(list) (tuple)] @annotation) (#eq? @_all "__all__"))
((assignment right: (subscript value: (_) @_form) @annotation)
 (#match? @_form "(^|[.])(Union|Optional|Callable|List|Dict|Tuple|Type)$"))
((call function: [(identifier) @_cast (attribute attribute: (_) @_cast)] arguments: (argument_list . (_) @annotation . (_) .))
 (#eq? @_cast "cast"))
((keyword_argument name: (_) @_bound value: (string) @annotation) (#eq? @_bound "bound"))

(class_definition name: (_) @name) @define.class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base))
(function_definition name: (_) @name return_type: (_)? @type) @define.function
(type_alias_statement left: (type [(identifier) @name (generic_type . (identifier) @name)]) right: (_) @type) @define.typedef
((assignment left: (attribute object: (identifier) @_self attribute: (_) @name) type: (_)? @type right: (_)? @value) @define.field
 (#eq? @_self "self") (#set! in-class) (#set! assigns))
((pattern_list (attribute object: (identifier) @_self attribute: (_) @name) @define.field)
 (#eq? @_self "self") (#set! in-class) (#set! assigns))

(lambda) @scope.function
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @scope
(function_definition type_parameters: (type_parameter (type . (identifier) @define.type-parameter)))
(class_definition type_parameters: (type_parameter (type . (identifier) @define.type-parameter)))
((parameters . (identifier) @define.argument @this @value) (#any-of? @this "self" "cls"))
(parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @define.argument)
(lambda_parameters [(identifier) (list_splat_pattern) (dictionary_splat_pattern)] @define.argument)
(typed_parameter . (identifier) @name type: (_) @type) @define.argument
(typed_parameter . [(list_splat_pattern) (dictionary_splat_pattern)] @define.argument)
(default_parameter name: (_) @name value: (_) @value) @define.argument
(typed_default_parameter name: (_) @name type: (_) @type value: (_) @value) @define.argument
((assignment left: (_) @pattern type: (_)? @type right: (_)? @value) @define.variable (#set! assigns) (#set! hoisted))
((for_statement left: (_) @pattern @define.variable right: (_) @each) (#set! assigns) (#set! hoisted))
((for_in_clause left: (_) @pattern right: (_) @each) @define.variable (#set! hoisted))
((as_pattern alias: (_) @pattern) @define.variable (#set! assigns) (#set! hoisted))
((named_expression name: (_) @name value: (_) @value) @define.variable (#set! assigns) (#set! hoisted) (#set! in-function))
((case_pattern (dotted_name . (identifier) @define.variable .)) (#set! assigns) (#set! hoisted))
((splat_pattern (identifier) @define.variable) (#set! assigns) (#set! hoisted))
[(attribute) (subscript)] @unbound
(global_statement (identifier) @outer)
(nonlocal_statement (identifier) @outer)

(import_statement name: (dotted_name) @path @import.module)
(import_statement name: (aliased_import name: (_) @path alias: (_) @alias) @import.module)
(import_from_statement module_name: (_) @path name: (dotted_name) @name @import.member)
(import_from_statement module_name: (_) @path name: (aliased_import name: (_) @name alias: (_) @alias) @import.member)
(import_from_statement module_name: (_) @path (wildcard_import) @import.everything)

(attribute object: (_) @of attribute: (_) @member)
(keyword_argument name: (_) @use.member)
(call function: [(identifier) (attribute)] @of arguments: (argument_list (keyword_argument name: (_) @member)))
((call function: (identifier) @_super) @super (#eq? @_super "super"))
(call function: (_) @of) @call
(parenthesized_expression (_) @of) @same
(await (_) @of) @same
(subscript value: (_) @of) @index
(assignment left: (attribute) @write)
(augmented_assignment left: (_) @write)
