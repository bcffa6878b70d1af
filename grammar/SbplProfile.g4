// The part of SBPL, the language of macOS sandbox profiles, that SkillJail
// emits. Tests read profiles with it, so it accepts nothing more.
grammar SbplProfile;

profile : '(' 'version' NUMBER ')' '(' 'deny' 'default' ')' statement* EOF ;
statement
  : '(' 'define' defined=NAME filter ')'
  | '(' effect=('allow' | 'deny') operations+=NAME+ filter? ')'
  ;
filter
  : reference=NAME
  | '(' combiner=('require-any' | 'require-all') filter+ ')'
  | '(' combiner='require-not' filter ')'
  | '(' test=NAME argument+ ')'
  ;
argument : NAME | NUMBER | text ;
text
  : STRING
  | '(' function=('param' | 'regex-quote') text ')'
  | '(' function='string-append' text+ ')'
  ;

NAME : [a-zA-Z] [a-zA-Z_*-]* ;
NUMBER : [0-9]+ ;
STRING : '"' (~["\\\u0000-\u001F] | '\\' ["\\])* '"' ;
SPACE : ([ \n]+ | ';' ~[\n]*) -> skip ;
OTHER : . ;
