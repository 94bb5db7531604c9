#pragma once

#include <list>
#include <map>

#include "core/os/watch/file_tail.h"
#include "core/os/watch/relay_posix.h"

namespace triage::os {

/// How each thing that the command writes is read. A file is handed over as it is and read back, a terminal, pipe or
/// socket gets a stand-in of its own kind, and any other device is handed over and not read.
class Streams {
public:
    /// `inherited` are the descriptors that the command is to get, and `traces` the folder for the libraries' logs.
    Streams(TraceWriter& writer, OutputRoute output_route, std::vector<int> inherited, const std::string& traces);

    /// The stand-in for our controlling terminal, if the output goes there.
    Terminal* controlling_terminal();
    /// In the command's process, before exec.
    void put_in_place() const;
    void start();
    void follow_terminals(bool after_stop);
    void flush_terminals();
    /// The command has ended. Returns when all that it wrote has been read.
    void drain();
    /// Returns when whatever it left running has stopped writing.
    void outlast() { relays_.clear(); }

private:
    void add(int stream);
    void add_file(int stream);
    void add_terminal(int stream);
    void add_pipe(int stream);

    TraceWriter& writer_;
    std::vector<int> inherited_;
    std::list<Terminal> terminals_;
    std::list<Relay> relays_;
    std::list<FileTail> tails_;
    std::map<int, int> stand_ins_;
    std::map<int, Descriptor> handed_over_;
};

}  // namespace triage::os
