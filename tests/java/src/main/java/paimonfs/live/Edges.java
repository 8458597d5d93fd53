package paimonfs.live;

import java.util.TimeZone;
import paimonfs.Arguments;
import paimonfs.Shell;

/** Runs releases/WriteEdges.java on an earlier Paimon. */
public final class Edges {
    public static void write(Arguments arguments) throws Exception {
        Shell.java(arguments.words().get(1), TimeZone.getDefault().getID(),
                   Shell.HOME.resolve("releases/WriteEdges.java"), arguments.path(0));
    }
}
