package paimonfs.live;

import paimonfs.Arguments;

public final class IndexCases {
    public static void run(Arguments arguments) throws Exception {}
}
