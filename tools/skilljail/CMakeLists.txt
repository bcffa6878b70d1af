sj_program(skilljail
  SOURCES
    Main.cpp CommandLine.cpp
    Approve.cpp Check.cpp Compose.cpp Diff.cpp Revoke.cpp Run.cpp Why.cpp
    Discovery.cpp ExplainFile.cpp ExplainNet.cpp JailView.cpp Skill.cpp
    Json.cpp Rights.cpp Screen.cpp Terminal.cpp
    state/Approvals.cpp state/PolicyStore.cpp state/State.cpp
  LINK sjDriver sjFrontend sjPasses sjTargets sjFormat sjSupport)
# It becomes the one that lies beside it.
add_dependencies(skilljail sj-exec)
