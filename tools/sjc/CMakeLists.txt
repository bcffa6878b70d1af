sj_program(sjc SOURCES Batch.cpp Main.cpp LINK sjDriver sjSupport)
